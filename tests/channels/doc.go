// Package channels tests, through the built binaries, that notices reach people.
package channels
