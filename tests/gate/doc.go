// Package gate tests verdicts, apply and eval through the built binaries.
package gate
