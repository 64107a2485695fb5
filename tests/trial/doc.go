// Package trial scores the verdicts of real commands on real projects. Its tests
// have the build tag `trial`, and need .ci/install-trial. docs/contribute/evidence.md has the method.
package trial
