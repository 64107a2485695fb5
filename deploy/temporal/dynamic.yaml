frontend.enableServerVersionCheck:
  - value: false
# Each task has its owner as its fairness key, so that one owner's burst holds back no other's steps.
matching.enableFairness:
  - value: true
# By default, the deletion of a workflow that has just closed waits behind every such deletion before it.
# Owners who are forgotten one after another would then stay readable for many minutes.
history.transferProcessorEnsureCloseBeforeDelete:
  - value: false
