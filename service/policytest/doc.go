// Package policytest holds only tests: each statement of policy, tried on a whole running Holdpoint through the
// REST and MCP doors, and what becomes of held calls as policy and people change around them.
package policytest
