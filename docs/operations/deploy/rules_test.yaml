# promtool test rules rules_test.yaml
# Series have a sample a minute. `5x3` is four samples of 5, `0+60x2` is 0 60 120, and `_x3` is three without one.
rule_files: [rules.yaml]
evaluation_interval: 1m

tests:
  - name: lag is summed over a topic, and must last for five minutes
    interval: 1m
    input_series:
      - {series: 'troupe_partition_lag_records{group="g", topic="t", partition="0", instance="a"}', values: 5000x9 6000x9 0x5}
      - {series: 'troupe_partition_lag_records{group="g", topic="t", partition="1", instance="b"}', values: 5000x25}
    alert_rule_test:
      - {eval_time: 14m, alertname: TroupeLagHigh}
      - eval_time: 15m
        alertname: TroupeLagHigh
        exp_alerts: &lagging
          - exp_labels: {severity: critical, group: g, topic: t}
            exp_annotations: {summary: g is 11000 records behind on t}
      - {eval_time: 20m, alertname: TroupeLagHigh}

  - name: a partition that has no owner for a while does not restart the lag's wait
    interval: 1m
    input_series:
      - {series: 'troupe_partition_lag_records{group="g", topic="t", partition="0", instance="a"}', values: 11000x2 stale}
      - {series: 'troupe_partition_lag_records{group="g", topic="t", partition="0", instance="b"}', values: _x4 11000x5}
    alert_rule_test:
      - {eval_time: 5m, alertname: TroupeLagHigh, exp_alerts: *lagging}

  - name: a partition that two members report counts once
    interval: 1m
    input_series:
      - {series: 'troupe_partition_lag_records{group="g", topic="t", partition="0", instance="a"}', values: 6000x9}
      - {series: 'troupe_partition_lag_records{group="g", topic="t", partition="0", instance="b"}', values: 6000x9}
    alert_rule_test:
      - {eval_time: 9m, alertname: TroupeLagHigh}

  - name: a blocked partition alerts, unless it is paused or soon moves on
    interval: 1m
    input_series:
      - {series: 'troupe_partition_blocked_seconds{group="g", topic="t", partition="0"}', values: 30+60x9 0x5}
      - {series: 'troupe_partition_paused{group="g", topic="t", partition="0"}', values: 0x15}
      - {series: 'troupe_partition_blocked_seconds{group="g", topic="t", partition="1"}', values: 30+60x15}
      - {series: 'troupe_partition_paused{group="g", topic="t", partition="1"}', values: 1x15}
      - {series: 'troupe_partition_blocked_seconds{group="g", topic="t", partition="2"}', values: 30+60x2 5x12}
      - {series: 'troupe_partition_paused{group="g", topic="t", partition="2"}', values: 0x15}
    alert_rule_test:
      - {eval_time: 5m, alertname: TroupePartitionBlocked}
      - eval_time: 6m
        alertname: TroupePartitionBlocked
        exp_alerts: &blocked
          - exp_labels: {severity: critical, group: g, topic: t, partition: "0"}
            exp_annotations: {summary: "A record holds g back on t[0]"}
      - {eval_time: 12m, alertname: TroupePartitionBlocked}

  - name: a partition stays blocked when a new owner counts from 0
    interval: 1m
    input_series:
      - {series: 'troupe_partition_blocked_seconds{group="g", topic="t", partition="0", instance="a"}', values: 30+60x2 stale}
      - {series: 'troupe_partition_blocked_seconds{group="g", topic="t", partition="0", instance="b"}', values: _x3 10+60x5}
    alert_rule_test:
      - {eval_time: 6m, alertname: TroupePartitionBlocked, exp_alerts: *blocked}

  - name: steady rebalances alert, but not a rollout or slow scaling
    interval: 1m
    input_series:
      - {series: 'troupe_rebalances_total{group="g", instance="a"}', values: 0+1x30}
      - {series: 'troupe_rebalances_total{group="rollout", instance="b"}', values: 0+4x6 24x24}
      - {series: 'troupe_rebalances_total{group="scaling", instance="c"}', values: 0+0.4x30}
      - {series: 'troupe_rebalances_total{group="scaling", instance="d"}', values: 0+0.4x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: TroupeRebalancingOften}
      - eval_time: 30m
        alertname: TroupeRebalancingOften
        exp_alerts:
          - exp_labels: {severity: warning, group: g}
            exp_annotations: {summary: g keeps rebalancing}

  - name: a group that vanishes alerts, but not one whose members are replaced
    interval: 1m
    input_series:
      - {series: 'troupe_ready{group="g", instance="a"}', values: 1x2 stale}
      - {series: 'troupe_ready{group="other", instance="b"}', values: 1x2 stale}
      - {series: 'troupe_ready{group="other", instance="c"}', values: _x4 1x60}
    alert_rule_test:
      - {eval_time: 5m, alertname: TroupeNoMembers}
      - eval_time: 6m
        alertname: TroupeNoMembers
        exp_alerts: &gone
          - exp_labels: {severity: critical, group: g}
            exp_annotations: {summary: No member of g is being scraped}
      - {eval_time: 60m, alertname: TroupeNoMembers, exp_alerts: *gone}

  - name: a Prometheus that has never seen a member alerts
    interval: 1m
    alert_rule_test:
      - eval_time: 3m
        alertname: TroupeNoMembers
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No member of any group is being scraped}

  - name: a crash loop alerts, but not one restart or a pod that is gone
    interval: 1m
    input_series:
      - {series: 'up{job="troupe", instance="a"}', values: 0 0 0 1 0 0 0}
      - {series: 'up{job="troupe", instance="b"}', values: 1 1 1 1 1 0 1}
      - {series: 'up{job="troupe", instance="c"}', values: 0 0 0 stale}
    alert_rule_test:
      - eval_time: 5m
        alertname: TroupeMemberDown
        exp_alerts:
          - exp_labels: {severity: warning, job: troupe, instance: a}
            exp_annotations: {summary: a fails most scrapes}

  - name: a member that stays unready alerts, but not one that joins
    interval: 1m
    input_series:
      - {series: 'troupe_ready{group="g", instance="a"}', values: 0x5}
      - {series: 'troupe_ready{group="g", instance="b"}', values: 0x2 1x2}
    alert_rule_test:
      - {eval_time: 4m, alertname: TroupeMemberNotReady}
      - eval_time: 5m
        alertname: TroupeMemberNotReady
        exp_alerts:
          - exp_labels: {severity: critical, group: g, instance: a}
            exp_annotations: {summary: a of g is not ready}

  - name: a breaker alerts through its probes, until it closes
    interval: 1m
    input_series:
      - {series: 'troupe_breaker_state{group="g", route="r", state="open"}', values: 1 1 0 1 0 1 0}
      - {series: 'troupe_breaker_state{group="g", route="r", state="half_open"}', values: 0 0 1 0 1 0 0}
      - {series: 'troupe_breaker_state{group="g", route="r", state="closed"}', values: 0 0 0 0 0 0 1}
    alert_rule_test:
      - {eval_time: 4m, alertname: TroupeBreakerOpen}
      - eval_time: 5m
        alertname: TroupeBreakerOpen
        exp_alerts:
          - exp_labels: {severity: critical, group: g, route: r}
            exp_annotations: {summary: r of g waits for a dependency}
      - {eval_time: 6m, alertname: TroupeBreakerOpen}

  - name: a route that is out of patience in one member alerts at once
    interval: 1m
    input_series:
      - {series: 'troupe_route_out_of_patience{group="g", route="r", instance="a"}', values: 0 1}
      - {series: 'troupe_route_out_of_patience{group="g", route="r", instance="b"}', values: 0 0}
    alert_rule_test:
      - {eval_time: 0m, alertname: TroupeRouteOutOfPatience}
      - eval_time: 1m
        alertname: TroupeRouteOutOfPatience
        exp_alerts:
          - exp_labels: {severity: critical, group: g, route: r}
            exp_annotations: {summary: "r of g has had only failures, and dead-letters one at a time"}

  - name: a route that halts in one member alerts at once
    interval: 1m
    input_series:
      - {series: 'troupe_route_halted{group="g", route="r", instance="a"}', values: 0 1}
      - {series: 'troupe_route_halted{group="g", route="r", instance="b"}', values: 0 0}
    alert_rule_test:
      - {eval_time: 0m, alertname: TroupeRouteHalted}
      - eval_time: 1m
        alertname: TroupeRouteHalted
        exp_alerts:
          - exp_labels: {severity: critical, group: g, route: r}
            exp_annotations: {summary: r of g has halted at its dead-letter cap}

  - name: one member's late timers or old table alert
    interval: 1m
    input_series:
      - {series: 'troupe_entity_timers_late_seconds{group="g", entity="e", instance="a"}', values: &ages 290 350}
      - {series: 'troupe_entity_timers_late_seconds{group="g", entity="e", instance="b"}', values: 0 0}
      - {series: 'troupe_table_age_seconds{group="g", topic="t", instance="a"}', values: *ages}
    alert_rule_test:
      - {eval_time: 0m, alertname: TroupeTimersHeldBack}
      - eval_time: 1m
        alertname: TroupeTimersHeldBack
        exp_alerts:
          - exp_labels: {severity: critical, group: g, entity: e}
            exp_annotations: {summary: Timers of e in g are over 5 minutes late}
      - {eval_time: 0m, alertname: TroupeTableBehind}
      - eval_time: 1m
        alertname: TroupeTableBehind
        exp_alerts:
          - exp_labels: {severity: warning, group: g, topic: t}
            exp_annotations: {summary: g reads a table of t that is over 5 minutes old}

  - name: counts alert when they rise or come before the first scrape, but not after a gap in the scrapes
    interval: 1m
    input_series:
      - series: troupe_dead_letters_total{group="g", route="r", instance="a"}
        values: &rises 0x19 1x19 stale _x4 1x30
      - series: troupe_dead_letters_total{group="g", route="r", instance="b"}
        values: &starts_high _x70 3 stale
      - {series: 'troupe_offsets_skipped_total{group="g", route="r", instance="a"}', values: *rises}
      - {series: 'troupe_offsets_skipped_total{group="g", route="r", instance="b"}', values: *starts_high}
    alert_rule_test:
      - {eval_time: 10m, alertname: TroupeDeadLetters}
      - eval_time: 20m
        alertname: TroupeDeadLetters
        exp_alerts: &dead_letters
          - exp_labels: {severity: warning, group: g, route: r}
            exp_annotations: {summary: r of g has written dead letters}
      - {eval_time: 57m, alertname: TroupeDeadLetters}
      - {eval_time: 75m, alertname: TroupeDeadLetters, exp_alerts: *dead_letters}
      - {eval_time: 10m, alertname: TroupeOffsetsSkipped}
      - eval_time: 20m
        alertname: TroupeOffsetsSkipped
        exp_alerts: &skipped
          - exp_labels: {severity: critical, group: g, route: r}
            exp_annotations: {summary: Records were deleted before r of g read them}
      - {eval_time: 57m, alertname: TroupeOffsetsSkipped}
      - {eval_time: 75m, alertname: TroupeOffsetsSkipped, exp_alerts: *skipped}

  - name: a parked lane warns once it is old, and is critical near retention or when there are too many
    interval: 1m
    input_series:
      - {series: 'troupe_partition_parked_seconds{group="g", topic="t", partition="0"}', values: 3000+60x30}
      - {series: 'troupe_partition_parked_retention_ratio{group="g", topic="t", partition="0"}', values: 0.4x19 0.6x10}
      - {series: 'troupe_partition_unparkable_lanes{group="g", topic="t", partition="0"}', values: 0 3 0x17 3x10}
    alert_rule_test:
      - {eval_time: 10m, alertname: TroupeLaneParked}
      - eval_time: 20m
        alertname: TroupeLaneParked
        exp_alerts:
          - exp_labels: {severity: warning, group: g, topic: t}
            exp_annotations: {summary: "A lane of t is parked in g, with a record that is over an hour old"}
      - {eval_time: 15m, alertname: TroupeParkedNearRetention}
      - eval_time: 25m
        alertname: TroupeParkedNearRetention
        exp_alerts:
          - exp_labels: {severity: critical, group: g, topic: t}
            exp_annotations: {summary: A parked lane of g has used over half of the retention of t}
      - {eval_time: 7m, alertname: TroupeTooManyLanesWait}
      - eval_time: 28m
        alertname: TroupeTooManyLanesWait
        exp_alerts:
          - exp_labels: {severity: critical, group: g, topic: t}
            exp_annotations: {summary: More lanes of t wait in g than can be parked}

  - name: autoscaling counts the lag that more members could work off, and none that is unknown
    interval: 1m
    input_series:
      - {series: 'troupe_partition_lag_records{group="g", topic="t", partition="0", instance="a"}', values: 700x2 stale}
      - {series: 'troupe_partition_paused{group="g", topic="t", partition="0", instance="a"}', values: 0 1 0 0}
      - {series: 'troupe_partition_blocked_seconds{group="g", topic="t", partition="0", instance="a"}', values: 1 1 90 1}
      - {series: 'troupe_partition_lag_records{group="g", topic="t", partition="0", instance="b"}', values: 600 stale}
      - {series: 'troupe_partition_paused{group="g", topic="t", partition="0", instance="b"}', values: 0 stale}
      - {series: 'troupe_partition_blocked_seconds{group="g", topic="t", partition="0", instance="b"}', values: 0 stale}
      - {series: 'troupe_partition_lag_records{group="g", topic="t-retry-1-for-g", partition="0"}', values: 50x3}
      - {series: 'troupe_partition_paused{group="g", topic="t-retry-1-for-g", partition="0"}', values: 0x3}
      - {series: 'troupe_partition_blocked_seconds{group="g", topic="t-retry-1-for-g", partition="0"}', values: 0x3}
    promql_expr_test:
      - {eval_time: 0m, expr: &scalable "sum(group:troupe_scalable_lag_records:sum)", exp_samples: [{labels: "{}", value: 700}]}
      - {eval_time: 1m, expr: *scalable, exp_samples: [{labels: "{}", value: 0}]}
      - {eval_time: 2m, expr: *scalable, exp_samples: [{labels: "{}", value: 0}]}
      - {eval_time: 3m, expr: *scalable}

  - name: autoscaling does not take one partition's unknown lag for 0
    interval: 1m
    input_series:
      - {series: 'troupe_partition_lag_records{group="g", topic="t", partition="0"}', values: 5 5}
      - {series: 'troupe_partition_paused{group="g", topic="t", partition="0"}', values: 0 0}
      - {series: 'troupe_partition_blocked_seconds{group="g", topic="t", partition="0"}', values: 0 0}
      - {series: 'troupe_partition_lag_records{group="g", topic="t", partition="1"}', values: 9000 stale}
      - {series: 'troupe_partition_paused{group="g", topic="t", partition="1"}', values: 0 0}
      - {series: 'troupe_partition_blocked_seconds{group="g", topic="t", partition="1"}', values: 0 0}
    promql_expr_test:
      - {eval_time: 0m, expr: *scalable, exp_samples: [{labels: "{}", value: 9005}]}
      - {eval_time: 1m, expr: *scalable}
