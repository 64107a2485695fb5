# An editor asks for a summary of the open document. The user moves on while it
# is being written.
setup:
  - sh: echo 'Sales rose in May.' > report.md; echo 'Buy milk.' > notes.md
  - set: {doc: report.md, draft: 7, scroll: 0}
run:
  job: echo "Summary of report.md" > "$ROUSE_RESULT"
  depends: doc     # another document is open: ask first
  requires: draft  # the draft that it is about is gone: throw it out
  apply: cat "$ROUSE_RESULT" >> panel.txt

scenarios:
  - name: switch documents mid-flight
    type: switch
    change:
      - set: {doc: notes.md}
    expect:
      verdict: advisory
      reasons: session key doc changed from "report.md" to "notes.md"
      apply: pending
    check:
      - test ! -e panel.txt
      - starter list --session "$ROUSE_SESSION" | grep -q waiting

  - name: undo what motivated the task
    type: undo
    change:
      - set: {draft: 6}
    expect: {verdict: discard, reasons: session key draft changed, apply: skipped}
    check: test ! -e panel.txt

  - name: scroll
    type: scroll
    change:
      - set: {scroll: 480}
    expect: {verdict: applicable, apply: applied}
    check: grep -qx 'Summary of report.md' panel.txt

  - name: ask a related thing, which finishes second
    type: related ask
    change:
      - run: &outline
          job: echo "Outline of report.md" > "$ROUSE_RESULT"
        name: outline
        expect: &held {verdict: advisory, reasons: applied its result to the same target, apply: pending}
      - finish: main
      - finish: outline
    expect: {verdict: applicable, apply: applied}
    check: test "$(cat panel.txt)" = 'Summary of report.md'

  - name: ask a related thing, which finishes first
    type: related ask
    change:
      - run: *outline
        name: outline
        expect: {verdict: applicable, apply: applied}
      - finish: outline
    expect: *held
    check: test "$(cat panel.txt)" = 'Outline of report.md'

  - name: ask a related thing, which finishes at the same instant
    type: related ask
    change:
      - run: *outline
        name: outline
        expect: [applicable, advisory]
      - finish: [main, outline]
    expect: [applicable, advisory]
    check:
      - test $(wc -l < panel.txt) = 1
      - test $(starter list --session "$ROUSE_SESSION" | grep -c waiting) = 1
