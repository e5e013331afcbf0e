# For prometheus-adapter's configuration file. It offers the recording rule of rules.yaml to hpa.yaml.
externalRules:
  - seriesQuery: group:troupe_scalable_lag_records:sum{namespace!=""}
    resources:
      overrides:
        namespace: {resource: namespace}
    name:
      as: troupe_scalable_lag_records
    metricsQuery: max by (group) (<<.Series>>{<<.LabelMatchers>>})
