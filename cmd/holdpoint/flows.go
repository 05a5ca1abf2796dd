package main

type flowCommands struct{}
