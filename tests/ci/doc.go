// Package ci tests `starter ci` through the built binaries, with the real gh and a mock of GitHub. Its tests have the build tag `outside`.
package ci
