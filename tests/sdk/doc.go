// Package sdk tests the SDKs, their inbox and their examples against `starter dev`. Its
// tests have the build tag `outside`, and need .ci/install-sdk and .ci/install-browser.
package sdk
