package server

// Routes has the parameters of each "METHOD path". Those that need no token are in public.
func Routes() (parameters map[string][]string, public map[string]bool) {
	parameters, public = map[string][]string{}, map[string]bool{}
	for _, route := range new(Server).routes() {
		parameters[route.method+" "+route.path] = route.parameters
		public[route.method+" "+route.path] = route.isPublic
	}
	return parameters, public
}
