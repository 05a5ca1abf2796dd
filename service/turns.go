package service

func (*Service) addTurns(*Options) error { return nil }
