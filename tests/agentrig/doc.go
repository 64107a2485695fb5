// Package agentrig runs the real agent CLIs against a mock model on loopback,
// each with a scratch home and a clean environment. It needs the build tag
// `outside`, tmux, and the CLIs that .ci/install-agents installs.
package agentrig
