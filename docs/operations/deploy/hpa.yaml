# Scales on lag, through prometheus-adapter with the rule in prometheus-adapter.yaml. Use this or keda.yaml.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: billing
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: billing}
  minReplicas: 2
  # The partition count. More members would be idle.
  maxReplicas: 6
  metrics:
    - type: External
      external:
        metric:
          name: troupe_scalable_lag_records
          selector:
            matchLabels:
              group: billing
        target:
          type: AverageValue
          averageValue: "1500"
  # Each change costs a rebalance, so wait out a burst, and shrink slowly.
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 120
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - {type: Pods, value: 1, periodSeconds: 300}
