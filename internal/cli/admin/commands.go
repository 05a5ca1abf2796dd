// Package admin is the commands that change configuration and decide gates. They go through the API of a
// running server, so they are authorised, validated and journalled like any other request.
package admin

// Commands is embedded in the root of the command line.
type Commands struct {
	Apply     Apply      `cmd:"" help:"Make the things that a configuration file names as it says."`
	Diff      Diff       `cmd:"" help:"Show what apply would change."`
	Export    Export     `cmd:"" help:"Print the configuration, without its credentials."`
	Validate  Validate   `cmd:"" help:"Check a configuration file by itself, with no server."`
	Schema    Schema     `cmd:"" help:"Print the JSON Schema of a configuration file, for editors."`
	Freeze    Freeze     `cmd:"" help:"Stop every call of a workspace or an agent, approved or not."`
	Unfreeze  Unfreeze   `cmd:"" help:"Lift a freeze."`
	Gates     Gates      `cmd:"" help:"List and decide waiting calls."`
	Workspace Workspaces `cmd:"" help:"Create and list workspaces."`
}
