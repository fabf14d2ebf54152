zkhavoc: 1
name: smoke
description: three lock modes, IDs and configuration under faults, simulated in a few seconds

defaults:
  seeds: 1..20

entries:
  # A holder that stalls past its session shares the lock with its successor.
  - recipe: lock/fast
    faults: pause
    expect: [mutual-exclusion, no-lost-update]
  - recipe: [lock/stable, lock/fenced, id/sequential, config/atomic]
