# The orders sample as the group `billing`. It needs the Secret `billing`: see README.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
spec:
  # There is no `replicas`, since each `kubectl apply` would overrule the autoscaler.
  selector:
    matchLabels:
      app.kubernetes.io/name: billing
  # One new member joins and loads its state before an old one leaves.
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  minReadySeconds: 10
  template:
    metadata:
      labels:
        app.kubernetes.io/name: billing
    spec:
      # The shutdown timeout below, and 5 s for the process to exit.
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      # A Service named troupe-* would otherwise add TROUPE_* variables, which are settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: billing
      containers:
        - name: billing
          image: billing:1
          args: [-F, /etc/billing/client.properties]
          env:
            - name: TROUPE_GROUP_ID
              value: billing
            # A bare port would bind to loopback, where no probe reaches it. This is every address, IPv4 and IPv6.
            - name: TROUPE_HTTP_ADDRESS
              value: "[::]:8080"
            - name: TROUPE_SHUTDOWN_TIMEOUT_MS
              value: "25000"
          ports:
            # prometheus.yaml finds members by this name.
            - name: troupe-http
              containerPort: 8080
          # Allows two minutes for whatever the program does before it starts its consumer.
          startupProbe:
            httpGet: {path: /livez, port: troupe-http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /livez, port: troupe-http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 3
          readinessProbe:
            httpGet: {path: /readyz, port: troupe-http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 2
          # The default budget is 128 MiB, and soft. There is no CPU limit, since throttling delays heartbeats.
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: settings, mountPath: /etc/billing, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: settings
          secret:
            secretName: billing
        # The sample's archive goes here, and is deleted with the pod.
        - name: data
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: billing
spec:
  maxUnavailable: 1
  # No member is ready during a broker outage, and that must not stop nodes from being drained.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: billing
