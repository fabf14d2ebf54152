version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    depguard:
      rules:
        recipes-stand-alone:
          files: ["**/recipes/**", "!$test"]
          list-mode: lax
          allow: [github.com/zkhavoc/zkhavoc/recipes]
          deny:
            - { pkg: github.com/zkhavoc/zkhavoc, desc: recipes are a production library and import other recipes only }
        vocabulary-imports-nothing:
          files: ["**/history/*.go", "**/cluster/*.go", "!$test"]
          deny:
            - { pkg: github.com/zkhavoc/zkhavoc, desc: history and cluster import nothing of the project }
        checkers-see-only-histories:
          files: ["**/checker/**", "**/reports/**", "!$test"]
          list-mode: lax
          allow: [github.com/zkhavoc/zkhavoc/history, github.com/zkhavoc/zkhavoc/checker, github.com/zkhavoc/zkhavoc/reports]
          deny:
            - { pkg: github.com/zkhavoc/zkhavoc, desc: checkers and reports are pure functions of a history }
        havoctest-stays-light:
          files: ["**/havoctest/**", "**/harness/**", "**/workloads/**", "**/nemesis/**", "**/sim/*.go", "**/sim/internal/**", "**/sim/docstore/**", "**/checker/**", "**/internal/link/**", "!$test"]
          deny:
            - { pkg: github.com/zkhavoc/zkhavoc/docker, desc: importing havoctest must compile no Docker code }
            - { pkg: github.com/zkhavoc/zkhavoc/internal/proxy, desc: importing havoctest must compile no proxy code }
            - { pkg: github.com/zkhavoc/zkhavoc/reports, desc: importing havoctest must compile no plotting code }
            - { pkg: gonum.org/v1/plot, desc: importing havoctest must compile no plotting code }
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
