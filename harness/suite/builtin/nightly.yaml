zkhavoc: 1
name: nightly
description: every recipe in the simulator, with new seeds each day; short runs and known failures on containers

defaults:
  seeds: 1..60
  roll: true

entries:
  - recipe: lock/fast
    expect: [mutual-exclusion, no-lost-update]
  - {recipe: flawed/lock-retry-create, expect: progress or no-orphans}
  - {recipe: flawed/lock-lost-wakeup, expect: progress}
  - {recipe: flawed/lock-no-recheck, expect: live-exclusion}
  - {recipe: flawed/lock-blind-unlock, expect: ownership}
  - {recipe: flawed/lock-document-counter, expect: mutual-exclusion or progress}
  - {recipe: flawed/id-read-then-write, expect: unique}
  - {recipe: flawed/id-parent-recreated, expect: unique}
  - {recipe: flawed/config-torn, expect: atomic-view}
  - {recipe: flawed/config-deaf, expect: convergence}
  - {recipe: flawed/naming-node-exists, expect: convergence}
  - {recipe: peer/go-zookeeper-lock, expect: [progress, no-orphans]}
