package main

type notifyCommands struct{}
