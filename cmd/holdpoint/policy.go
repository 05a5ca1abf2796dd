package main

type policyCommands struct{}
