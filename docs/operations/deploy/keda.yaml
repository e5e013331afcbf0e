# Scales on lag, through KEDA. Use this or hpa.yaml.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: billing
spec:
  scaleTargetRef:
    name: billing
  # Never 0: the members report the lag, so with none left nothing would bring them back.
  minReplicaCount: 2
  # The partition count. More members would be idle.
  maxReplicaCount: 6
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        query: max(group:troupe_scalable_lag_records:sum{namespace="default", group="billing"})
        threshold: "1500"
        # A lag that is unknown is not 0.
        ignoreNullValues: "false"
  advanced:
    horizontalPodAutoscalerConfig:
      # Each change costs a rebalance, so wait out a burst, and shrink slowly.
      behavior:
        scaleUp:
          stabilizationWindowSeconds: 120
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - {type: Pods, value: 1, periodSeconds: 300}
