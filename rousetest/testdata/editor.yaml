kinds:
  outline: {requires: doc}
setup:
  - set: {doc: report, text: Thw sales rose}
run:
  kind: summary
  job: printf Summary > "$ROUSE_RESULT"
  apply: panel
  target: panel
scenarios:
  - name: scroll
    change:
      - set: {scroll: "40"}
    expect: {verdict: applicable, apply: applied}
  - name: fix a typo
    change:
      - set: {text: The sales rose}
    expect: applicable
  - name: rewrite
    change:
      - set: {text: Sales fell}
    expect: {verdict: advisory, apply: pending, reasons: text changed}
  - name: close the document
    run: {kind: outline}
    change:
      - unset: doc
    expect: {verdict: discard, apply: skipped}
  - name: another ask writes the panel first
    change:
      - run: {}
        name: other
        expect: applicable
      - finish: other
    expect: advisory
  - name: ask again after it was held
    run: {key: summary}
    change:
      - clear: true
    later:
      - run: {key: summary}
    expect: {verdict: discard, apply: skipped}
