zkhavoc: 1
name: smoke
description: Three locks, IDs and configuration under simulated faults. The fast lock is expected to break.

defaults:
  seeds: 1..20

entries:
  # A holder that stalls past its session shares the lock with its successor.
  - recipe: lock/fast
    faults: pause
    expect: [mutual-exclusion, no-lost-update]
  - recipe: [lock/stable, lock/fenced, id/sequential, config/atomic]
