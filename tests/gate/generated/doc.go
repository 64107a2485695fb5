// Package generated scores the gate on seeded scenarios, against a model of the
// state that shares no code with it. docs/eval.md gives the method.
package generated
