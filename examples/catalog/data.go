package catalog

type catalog struct {
	ID   string `json:"id"`
	Name string `json:"name"`

	// members are the people who may see this row and what is in it.
	members    []string
	categories []string
	products   map[string]product
}

type product struct {
	Name      string `json:"name"`
	Category  string `json:"category"`
	CostCents int    `json:"cost_cents"`
}

var catalogs = []catalog{
	{
		ID: "garden", Name: "Garden tools", members: []string{"alice", "carol"},
		categories: []string{"Digging", "Pruning", "Watering"},
		products:   map[string]product{"G-1": {"Steel spade", "Digging", 1850}, "G-2": {"Hose reel", "Watering", 2400}},
	},
	{
		ID: "kitchen", Name: "Kitchenware", members: []string{"alice", "bob"},
		categories: []string{"Knives", "Pans"},
		products:   map[string]product{"K-1": {"Cast-iron pan", "Pans", 2100}},
	},
	{
		ID: "wine", Name: "Wine cellar", members: []string{"bob"},
		categories: []string{"Red", "White"},
		products:   map[string]product{"W-1": {"House red", "Red", 640}},
	},
}
