// Package generated scores the gate on seeded scenarios, against a model of the
// state that shares no code with it. docs/contribute/evidence.md gives the method.
package generated
