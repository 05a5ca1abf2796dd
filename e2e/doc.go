// Package e2e tests the holdpoint binary from outside, with software that others
// wrote: the official TypeScript MCP client and servers, Chromium and curl.
// Only Slack is a stand-in.
package e2e
