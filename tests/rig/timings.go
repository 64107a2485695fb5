package rig

import (
	"slices"
	"testing"
	"time"
)

// Timings holds how long each named step of a benchmark took, each time that it ran.
type Timings map[string][]time.Duration

// NewTimings returns timings whose medians are the benchmark's figures, in milliseconds.
func NewTimings(b *testing.B) Timings {
	b.Helper()
	timings := Timings{}
	b.Cleanup(func() {
		b.ReportMetric(0, "ns/op")
		for step := range timings {
			b.ReportMetric(timings.Median(step).Seconds()*1000, step+"-ms")
		}
	})
	return timings
}

// Time runs a step and notes how long it took.
func (t Timings) Time(step string, do func()) {
	began := time.Now()
	do()
	t.Add(step, time.Since(began))
}

// Add notes a time that was measured in another way.
func (t Timings) Add(step string, took time.Duration) { t[step] = append(t[step], took) }

// Median returns the middle one of a step's times.
func (t Timings) Median(step string) time.Duration {
	return slices.Sorted(slices.Values(t[step]))[len(t[step])/2]
}
