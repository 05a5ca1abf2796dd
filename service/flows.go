package service

func (*Service) addFlows(*Options) error { return nil }
