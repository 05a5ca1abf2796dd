// Package operate holds the commands by which an operator looks after a running Holdpoint.
package operate

// Commands is embedded in the command line.
type Commands struct {
	Doctor  Doctor `cmd:"" help:"Check the server, its database, Temporal and the workspace."`
	Backup  Backup `cmd:"" help:"Write a backup of the running server's database."`
	Journal struct {
		Verify     Verify     `cmd:"" help:"Check that no event was changed, removed or reordered."`
		Checkpoint Checkpoint `cmd:"" help:"Print a checkpoint to keep outside the database."`
	} `cmd:"" help:"Check the journal for tampering."`
	Unknown struct {
		List   ListUnknown   `cmd:"" help:"List the calls that may or may not have run."`
		Record RecordFinding `cmd:"" help:"Record what became of one."`
	} `cmd:"" help:"Settle calls whose outcome is unknown."`
}
