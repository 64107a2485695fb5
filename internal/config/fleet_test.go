package config

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rouse/rouse/task"
)

func TestFleetAllowsOnlyWhatItLists(t *testing.T) {
	c := Config{Fleet: Fleet{Allow: []string{"make", "/opt/jobs/*"}, Addresses: []string{"https://app.example/apply/"}}}
	for program, allowed := range map[string]bool{
		"make": true, "/opt/jobs/train": true,
		"./make": false, "cmake": false, "/opt/jobs/deep/train": false, "/opt/jobs/..": false, "/opt/jobs/../../bin/sh": false,
	} {
		require.Equal(t, allowed, c.Allows(task.Spec{Argv: []string{program}}) == nil, program)
	}
	for address, allowed := range map[string]bool{
		"https://app.example/apply": true, "https://app.example/apply/7": true, "https://app.example/apply?doc=7": true,
		"http://app.example/apply": false, "https://app.example/applying": false, "https://app.example/apply/../admin": false,
		"https://app.example/apply/%2E%2E/admin": false, "https://app.example.other.example/apply": false,
	} {
		require.Equal(t, allowed, c.Allows(task.Spec{Delivery: task.Delivery{Apply: address}}) == nil, address)
	}
	require.ErrorContains(t, c.Allows(task.Spec{Argv: []string{"make"}, Env: []string{"PATH"}}), "set variables")
	require.ErrorContains(t, c.AllowsWake(task.Delivery{Resume: true}), "wake an agent")

	c.Fleet = Fleet{Allow: []string{anything}}
	require.NoError(t, c.Allows(task.Spec{Argv: []string{"a | b"}, Shell: true, Env: []string{"PATH"}}))
	require.ErrorContains(t, c.Allows(task.Spec{Delivery: task.Delivery{Apply: "https://app.example/apply"}}), "fleet.addresses")
}

func TestFleetRefusesAListThatMeansMoreThanItSays(t *testing.T) {
	require.ErrorContains(t, Fleet{Allow: []string{"./build.sh"}}.validate(), "whole path")
	require.ErrorContains(t, Fleet{Allow: []string{"[a"}}.validate(), "not a glob")
	require.Error(t, Fleet{Addresses: []string{"app.example"}}.validate())
}
