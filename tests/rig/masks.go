package rig

import "regexp"

var maskTag = regexp.MustCompile(`\[masked:[0-9a-f]{4}\]`)

// Untagged drops the tag of each mask, which differs from one task to the next.
func Untagged(text string) string { return maskTag.ReplaceAllString(text, "[masked]") }
