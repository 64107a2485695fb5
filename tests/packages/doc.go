// Package packages installs, upgrades and removes what `make dist` builds.
package packages
