# The three contracts of docs/product/eval.md.

# Summarise a document.
kinds:
  summary:
    no_workspace: true
    depends: [doc, text]
    classifier: [./small-edit]
setup:
  - set: {doc: report.md, text: Sales rose in May. Teh cause was price.}
run:
  kind: summary
  target: summary-panel
  job: echo "Sales rose." > "$ROUSE_RESULT"
  apply: cp "$ROUSE_RESULT" summary.md
scenarios:
  - name: fix a typo
    type: summary
    change:
      - set: {text: Sales rose in May. The cause was price.}
    expect: {verdict: applicable, apply: applied}
  - name: rewrite the text
    type: summary
    change:
      - set: {text: Sales fell in May. Nobody knows why.}
    expect: {verdict: advisory, apply: pending}
  - name: open another document
    type: summary
    change:
      - set: {doc: notes.md}
    expect: advisory
---
# Find a flight.
kinds:
  flight:
    no_workspace: true
    requires: trip
    depends: filters
    probe: cat fare
    key: flight-search
    max_age: 10m
setup:
  - sh: echo 420 > fare
  - set: {trip: '{"from": "LHR", "to": "OSL"}', filters: '{"stops": 0, "bags": 1}', sort: price}
run: {kind: flight}
scenarios:
  - name: sort the list, and send the same filters again
    type: flight
    change:
      - set: {sort: time, filters: '{"bags":1,"stops":0}'}
    expect: applicable
  - name: the fare moves
    type: flight
    change:
      - sh: echo 455 > fare
    expect: advisory
  - name: fly elsewhere
    type: flight
    change:
      - set: {trip: '{"from": "LHR", "to": "BGO"}'}
    expect: discard
  - name: search again
    type: flight
    change:
      - run: {}
        expect: applicable
    expect: {verdict: discard, reasons: replaced it}
---
# Fix a test.
kinds:
  fix:
    watch: [src, test.sh]
    only_if: '! sh test.sh >/dev/null 2>&1'
setup:
  - sh: |
      mkdir src; echo 41 > src/answer; echo 'grep -x 42 src/answer' > test.sh; echo Hello > README
      git init -q; git add -A; git commit -qm start
run:
  kind: fix
  job: printf '%s\n' '--- a/src/answer' '+++ b/src/answer' '@@ -1 +1 @@' -41 +42 > "$ROUSE_RESULT"
  apply: 'git apply "$ROUSE_RESULT" || echo "conflict: the patch no longer applies"'
scenarios:
  - name: edit the README
    type: fix
    change:
      - sh: echo More >> README
    expect: {verdict: applicable, apply: applied}
    check: sh test.sh
  - name: edit the source
    type: fix
    change:
      - sh: echo 40 > src/answer
    expect: {verdict: advisory, reasons: src/answer changed}
  - name: switch branches
    type: fix
    change:
      - sh: git switch -qc release
    expect: {verdict: advisory, reasons: the branch changed}
  - name: fix it by hand
    type: fix
    change:
      - sh: echo 42 > src/answer
    expect: {verdict: discard, reasons: no longer holds}
