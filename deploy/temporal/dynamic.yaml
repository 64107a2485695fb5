frontend.enableServerVersionCheck:
  - value: false
# Each task has its owner as its fairness key, so that one owner's burst holds back no other's steps.
matching.enableFairness:
  - value: true
