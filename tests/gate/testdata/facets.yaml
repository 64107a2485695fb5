# A scenario or more for each facet.
setup:
  - sh: |
      mkdir src; echo a >src/a.go; echo b >b.txt; echo build/ >.gitignore; ln -s b.txt link
      git init -q -b main; git add -A; git commit -qm start
      echo 100 >../fare; touch ../wanted
  - set: {doc: a.md, goal: ship, filters: '{"a":1,"b":[2]}'}
scenarios:
  - {name: content, change: [sh: echo x >src/a.go], expect: {verdict: advisory, reasons: src/a.go changed}}
  - {name: mode, change: [sh: chmod +x b.txt], expect: {verdict: advisory, reasons: b.txt changed}}
  - {name: link target, change: [sh: ln -sfn src link], expect: {verdict: advisory, reasons: link changed}}
  - {name: a new file, change: [sh: touch new], expect: {verdict: advisory, reasons: new was added}}
  - {name: an ignored file, change: [sh: mkdir build; touch build/x], expect: applicable}
  - {name: from the root, run: {dir: src}, change: [sh: rm b.txt], expect: {verdict: advisory, reasons: b.txt was deleted}}
  - name: a submodule
    setup:
      - sh: git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add "$PWD/../lib" lib
    change: [sh: echo x >lib/b.txt]
    expect: {verdict: advisory, reasons: lib/b.txt changed}
  - name: watch outside git
    setup: [sh: rm -rf .git]
    run: {watch: '*.txt'}
    change: [sh: echo x >b.txt]
    expect: {verdict: advisory, reasons: b.txt changed}
  - {name: no workspace outside git, setup: [sh: rm -rf .git], change: [sh: echo x >b.txt], expect: applicable}
  - {name: no-workspace, run: {no-workspace: true}, change: [sh: echo x >b.txt], expect: applicable}
  - {name: an experiment, run: {kind: experiment}, change: [sh: echo x >b.txt], expect: applicable}
  - {name: its own output, run: {job: touch out.bin, output: '*.bin'}, expect: applicable}
  - {name: output that is not declared, run: {job: touch out.bin}, expect: advisory}
  - {name: the output of a job beside it, change: [run: {job: touch out.bin, output: '*.bin'}], expect: applicable}
  - name: stash and pop
    setup: [sh: echo dirty >src/a.go]
    change: [sh: git stash -q, sh: git stash pop -q]
    expect: {verdict: advisory, reasons: 'src/a.go changed while the job ran, and was restored'}

  - {name: depends, run: {depends: doc}, change: [set: {doc: b.md}], expect: {verdict: advisory, reasons: session key doc changed}}
  - {name: requires, run: {requires: goal}, change: [unset: goal], expect: {verdict: discard, reasons: session key goal was unset}}
  - {name: key order, run: {requires: filters}, change: [set: {filters: '{ "b": [2], "a": 1 }'}], expect: applicable}
  - {name: another session's key, run: {requires: goal}, change: [{set: {goal: wait}, session: other}], expect: applicable}
  - {name: probe, run: {probe: cat ../fare}, change: [sh: echo 120 >../fare], expect: {verdict: advisory, reasons: the output of `cat ../fare` changed}}
  - {name: a probe that fails, run: {probe: cat ../fare}, change: [sh: rm ../fare], expect: {verdict: advisory, reasons: could not check}}
  - {name: only-if, run: {only-if: test -e ../wanted}, change: [sh: rm ../wanted], expect: {verdict: discard, reasons: no longer holds}}
  - {name: only-if exits 2, run: {only-if: test -e ../wanted || exit 2}, change: [sh: rm ../wanted], expect: advisory}

  - name: a newer task with the key
    run: {key: search}
    change: [{run: {key: search}, expect: applicable}]
    expect: {verdict: discard, reasons: replaced it (key search)}
  - {name: the key in another session, run: {key: search}, change: [run: {key: search, session: other}], expect: applicable}
  - {name: the key in the directory, run: {key: search, session: ""}, change: [run: {key: search, session: ""}], expect: discard}
  - {name: the key in another directory, run: {key: search, session: ""}, change: [run: {key: search, session: "", dir: src}], expect: applicable}
  - {name: cleared, change: [clear: true], expect: {verdict: advisory, reasons: the conversation was cleared}}
  - {name: cleared with no session, run: {session: ""}, change: [clear: true], expect: applicable}
  - {name: too old, run: {max-age: 1ms}, expect: {verdict: advisory, reasons: more than 1ms ago}}
  - {name: young enough, run: {max-age: 1h}, expect: applicable}

  - {name: branch and prompt with no apply, change: [sh: git switch -qc topic, prompt: true], expect: applicable}
  - {name: branch, run: {apply: 'true'}, change: [sh: git switch -qc topic], expect: {verdict: advisory, reasons: the branch changed, apply: pending}}
  - {name: prompt, run: {apply: 'true'}, change: [prompt: true], expect: {verdict: advisory, reasons: the user has prompted, apply: pending}}
  - name: the session as target
    run: {apply: 'true'}
    change: &other [{run: {apply: 'true'}, name: other}, finish: other]
    expect: {verdict: advisory, reasons: applied its result to the same target}
  - name: the directory as target
    run: {apply: 'true', session: ""}
    change: [{run: {apply: 'true', session: ""}, name: other}, finish: other]
    expect: advisory
  - name: one document from two sessions
    setup: [{set: {open: a.md}, session: other}]
    run: {apply: 'true', depends: doc}
    change: [{run: {apply: 'true', depends: open, session: other}, name: other}, finish: other]
    expect: advisory
  - {name: another target, run: {apply: 'true', target: panel}, change: *other, expect: {verdict: applicable, apply: applied}}
  - {name: an apply with nothing to guard it, run: {apply: 'true', no-workspace: true}, expect: {verdict: advisory, reasons: nothing shows, apply: pending}}

  - name: anything else
    run: {apply: 'true', depends: doc}
    change: [set: {scroll: 9}, sh: touch b.txt; git commit -qm same --allow-empty]
    expect: {verdict: applicable, apply: applied}
  - name: the worst wins
    run: {depends: doc, requires: goal}
    change: [set: {doc: b.md, goal: wait}, sh: echo x >b.txt]
    expect: {verdict: discard, reasons: [goal changed, doc changed, b.txt changed]}
