# Each alert has an entry in runbook.md, and cases in rules_test.yaml.
#
# In a rebalance a partition's series end on one member and begin on another, with a gap or an overlap. So rules about
# partitions drop `instance` with `max`, and alerts look back 2 minutes: a move neither doubles a lag nor restarts `for`.
groups:
  - name: troupe-autoscaling
    rules:
      # The lag that more members could work off. Paused and blocked partitions count as 0, and retry topics not at all.
      # It is missing while a member does not know the lag of one of its partitions.
      - record: group:troupe_scalable_lag_records:sum
        expr: |
          sum by (namespace, group) (
            max by (namespace, group, topic, partition) (
              troupe_partition_lag_records{topic!~".+-retry-[0-9]+-for-.+"}
                * (troupe_partition_paused == bool 0)
                * (troupe_partition_blocked_seconds < bool 60)))
          unless on (namespace, group) (
            troupe_partition_paused{topic!~".+-retry-[0-9]+-for-.+"} == 0
              unless on (namespace, group, topic, partition) troupe_partition_lag_records)

  - name: troupe-alerts
    rules:
      - alert: TroupeLagHigh
        expr: |
          sum by (namespace, group, topic) (
            max by (namespace, group, topic, partition) (last_over_time(troupe_partition_lag_records[2m]))
          ) > 10000
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.group }} is {{ $value | printf "%.0f" }} records behind on {{ $labels.topic }}'

      # A new owner counts from 0, so the threshold is low and `for` does the waiting.
      - alert: TroupePartitionBlocked
        expr: |
          max by (namespace, group, topic, partition) (
            max_over_time(troupe_partition_blocked_seconds[2m]) > 60
              unless max_over_time(troupe_partition_paused[2m]) == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A record holds {{ $labels.group }} back on {{ $labels.topic }}[{{ $labels.partition }}]"

      # A rollout is a burst that has left the window before `for` is over.
      - alert: TroupeRebalancingOften
        expr: max by (namespace, group) (increase(troupe_rebalances_total[10m])) > 5
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} keeps rebalancing"

      # Lag comes from the members, so this stands in for the alerts above when they are gone.
      - alert: TroupeNoMembers
        expr: |
          (group by (namespace, group) (last_over_time(troupe_ready[1d])) unless on (namespace, group) troupe_ready)
            or on () absent(troupe_ready)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: 'No member of {{ or $labels.group "any group" }} is being scraped'

      # An average, since a member in a crash loop answers now and then.
      - alert: TroupeMemberDown
        expr: avg_over_time(up{job="troupe"}[5m]) < 0.5 and up{job="troupe"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} fails most scrapes"

      - alert: TroupeMemberNotReady
        expr: max by (namespace, group, instance) (troupe_ready) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} of {{ $labels.group }} is not ready"

      - alert: TroupeBreakerOpen
        expr: max by (namespace, group, route) (troupe_breaker_state{state=~"open|half_open"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.route }} of {{ $labels.group }} waits for a dependency"

      - alert: TroupeRouteOutOfPatience
        expr: max by (namespace, group, route) (troupe_route_out_of_patience) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.route }} of {{ $labels.group }} has had only failures, and dead-letters one at a time"

      - alert: TroupeRouteHalted
        expr: max by (namespace, group, route) (troupe_route_halted) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.route }} of {{ $labels.group }} has halted at its dead-letter cap"

      # An age goes on under a new owner, and the look back covers the move.
      - alert: TroupeLaneParked
        expr: max by (namespace, group, topic) (max_over_time(troupe_partition_parked_seconds[2m])) > 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A lane of {{ $labels.topic }} is parked in {{ $labels.group }}, with a record that is over an hour old"

      - alert: TroupeParkedNearRetention
        expr: max by (namespace, group, topic) (max_over_time(troupe_partition_parked_retention_ratio[2m])) > 0.5
        labels: {severity: critical}
        annotations:
          summary: "A parked lane of {{ $labels.group }} has used over half of the retention of {{ $labels.topic }}"

      - alert: TroupeTooManyLanesWait
        expr: max by (namespace, group, topic) (max_over_time(troupe_partition_unparkable_lanes[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "More lanes of {{ $labels.topic }} wait in {{ $labels.group }} than can be parked"

      - alert: TroupeTimersHeldBack
        expr: max by (namespace, group, entity) (troupe_entity_timers_late_seconds) > 300
        labels: {severity: critical}
        annotations:
          summary: "Timers of {{ $labels.entity }} in {{ $labels.group }} are over 5 minutes late"

      - alert: TroupeTableBehind
        expr: max by (namespace, group, topic) (troupe_table_age_seconds) > 300
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} reads a table of {{ $labels.topic }} that is over 5 minutes old"

      # `increase` misses what a new member counted before its first scrape. The second line finds that.
      - alert: TroupeDeadLetters
        expr: |
          group by (namespace, group, route) (
            increase(troupe_dead_letters_total[15m]) > 0
              or (max_over_time(troupe_dead_letters_total[15m]) > 0
                    unless last_over_time(troupe_dead_letters_total[1d] offset 15m)))
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.route }} of {{ $labels.group }} has written dead letters"

      # Likewise. Offsets are mostly skipped in a member's first seconds.
      - alert: TroupeOffsetsSkipped
        expr: |
          group by (namespace, group, route) (
            increase(troupe_offsets_skipped_total[15m]) > 0
              or (max_over_time(troupe_offsets_skipped_total[15m]) > 0
                    unless last_over_time(troupe_offsets_skipped_total[1d] offset 15m)))
        labels: {severity: critical}
        annotations:
          summary: "Records were deleted before {{ $labels.route }} of {{ $labels.group }} read them"
