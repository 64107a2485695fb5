package rig

import (
	"os"
	"regexp"
	"slices"
)

// RegistrySettings are the variables that a package manager needs to reach this machine's registries.
func RegistrySettings() []string {
	setting := regexp.MustCompile(`(?i)^(\w*(_CERT|_CA_|_PROXY)\w*|PIP_\w+|npm_config_\w+)=`)
	return slices.DeleteFunc(os.Environ(), func(variable string) bool { return !setting.MatchString(variable) })
}
