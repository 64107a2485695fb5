// Package crash holds the promises to account under faults, over the built
// binaries. It reaches every boundary from outside, so the product carries no
// test hooks. It finds processes through /proc, and so runs on Linux.
package crash
