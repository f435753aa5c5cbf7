version: "2"

run:
  tests: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk # text that hides code from its reader
    - durationcheck # a duration multiplied by a duration
    - errorlint # comparisons and formats that defeat errors.Is
    - gocheckcompilerdirectives # a misspelt //go: line is silently ignored
    - makezero # append to a slice that was made with a length
    - nilnesserr # the wrong error returned after a check
    - reassign # another package's variable changed
    - wastedassign
  settings:
    errcheck:
      exclude-functions: # deferred for early returns, which have an error of their own
        - (*github.com/paso/paso/engine.Engine).Abandon

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
