// Package githubmock plays GitHub's REST API on loopback, for the real gh. Its code has the build tag `outside`.
package githubmock
