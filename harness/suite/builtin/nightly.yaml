zkhavoc: 1
name: nightly
description: Every recipe simulated with the day's seeds; short runs and known failures on containers.

defaults:
  seeds: 1..200
  roll: true
  # The least that counts, for a machine on which the budget ends first.
  min_runs: 100

entries:
  # Known failures, which real servers must show too.
  - name: lock/fast, paused holder
    plan: plans/paused-holder.json
    backend: docker
    attempts: 5
    expect: mutual-exclusion
    allow: no-lost-update
  - name: flawed/lock-retry-create, lost reply
    plan: plans/lost-create-reply.json
    backend: docker
    attempts: 5
    expect: [progress, no-orphans]
  - name: flawed/config-deaf, expired reader
    plan: plans/expired-reader.json
    backend: docker
    attempts: 5
    expect: convergence
  - name: peer/go-zookeeper-lock, expiry in Lock
    plan: plans/expiry-before-listing.json
    backend: docker
    attempts: 5
    expect: live-exclusion/holder-without-node
    allow: [progress, ownership]

  # Sound recipes.
  - recipe: &sound-on-zookeeper
      - lock/stable
      - lock/fenced
      - lock/exclusive
      - lock/readwrite
      - lock/reentrant
      - election/leader
      - id/sequential
      - id/block
      - config/atomic
      - naming/registry
      - cache/node
      - cache/children
      - counter/shared
      - queue/fifo
      - store/register
      - store/multi
    seeds: 1..800
  - recipe: lock/document
  - recipe: [lock/fenced, store/register]
    servers: [1, 5]

  # What a lease cannot promise: safety through an outage longer than itself.
  - recipe: lock/fast
    seeds: 1..800
    expect: [mutual-exclusion, no-lost-update]
  - name: lock/stable, outages past the TTL
    recipe: lock/stable
    registry_ttl: 6s
    expect: mutual-exclusion
    allow: no-lost-update

  # Planted mistakes. One that is no longer found means that the harness has gone blind.
  # What else they break on a rare seed says nothing new.
  - {recipe: flawed/lock-retry-create, expect: progress or no-orphans, allow: any}
  - {recipe: flawed/lock-lost-wakeup, expect: progress, allow: any}
  - {recipe: flawed/lock-no-recheck, expect: live-exclusion, allow: any}
  - {recipe: flawed/lock-blind-unlock, expect: ownership, allow: any}
  - {recipe: flawed/lock-document-counter, expect: mutual-exclusion or progress, allow: any}
  - {recipe: flawed/id-read-then-write, expect: unique, allow: any}
  - {recipe: flawed/id-parent-recreated, expect: unique, allow: any}
  - {recipe: flawed/config-torn, expect: atomic-view, allow: any}
  - {recipe: flawed/config-deaf, expect: convergence, allow: any}
  - {recipe: flawed/naming-node-exists, expect: convergence, allow: any}

  # The three bugs of the client library's own lock. The rarest takes some 60 seeds.
  - recipe: peer/go-zookeeper-lock
    seeds: 1..800
    min_runs: 600
    expect: [live-exclusion/holder-without-node, no-orphans, progress/keeps-failing]
    allow: any

  # The sound recipes again, on real servers.
  - recipe: *sound-on-zookeeper
    backend: docker
    duration: 15s
    seeds: 1
    min_runs: 1
