package shared

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/perfnb/perfnb/internal/filekind"
	"github.com/perfnb/perfnb/runners/internal/paths"
)

// OwnAddress is the remedy for a server that both sides would use.
const OwnAddress = "start each side's own with --serve, or in --setup at an address of its own, such as port=$((20000 + RANDOM % 10000)), which a command reads as $port with --shell"

// listener is a process that listens at an address, as [observe.Use] writes it.
type listener struct {
	address, program string
	// code is a file or folder from which it runs, if that is the checkout or a tree.
	code string
}

// checkServers refuses arms that one server of the project would answer.
func (g *guard) checkServers() error {
	if !g.Background && len(g.Uses[0].Connected)+len(g.Uses[1].Connected) == 0 {
		return nil
	}
	all := g.listeners()
	for _, l := range all {
		for arm, use := range g.Uses {
			// A run that starts a server of its own there is answered by that.
			if slices.Contains(use.Connected, l.address) && !slices.Contains(use.Bound, l.address) && !paths.Contains(g.Roots[arm], l.code) {
				return fmt.Errorf("%s is answered at %s by %s, which runs from %s and not from its own files; %s", g.Names[arm], l.address, l.program, l.code, OwnAddress)
			}
		}
		if paths.Contains(g.Roots[0], l.code) && slices.ContainsFunc(all, func(o listener) bool { return o.address == l.address && paths.Contains(g.Roots[1], o.code) }) &&
			(g.untraced() != "" || slices.Contains(g.Uses[0].Connected, l.address)) {
			return fmt.Errorf("both sides' servers listen at %s, so either could answer; %s", l.address, OwnAddress)
		}
	}
	return nil
}

// sharedAddresses returns those that both arms connect to, unless each run starts its own server there.
func (g *guard) sharedAddresses() []string {
	base, head := g.Uses[0], g.Uses[1]
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(base.Connected))), func(address string) bool {
		return !slices.Contains(head.Connected, address) || (slices.Contains(base.Bound, address) && slices.Contains(head.Bound, address))
	})
}

// listeners returns the listening processes that run the project's code, from Linux's /proc.
func (g *guard) listeners() (found []listener) {
	addresses := listeningSockets()
	project := append([]string{g.Checkout}, g.Roots...)
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, descriptor := range descriptors {
		socket, _ := os.Readlink(descriptor) // another user's are hidden
		if addresses[socket] == "" {
			continue
		}
		process := filepath.Dir(filepath.Dir(descriptor))
		program, _ := os.Readlink(process + "/exe")
		folder, _ := os.Readlink(process + "/cwd")
		line, _ := os.ReadFile(process + "/cmdline")
		places := []string{program}
		for word := range strings.SplitSeq(string(line), "\x00") {
			if !filepath.IsAbs(word) {
				word = filepath.Join(folder, word)
			}
			if exists(word) && paths.IsCode(word) {
				places = append(places, word)
			}
		}
		if filekind.IsRuntime(program) { // it finds modules in its folder
			places = append(places, folder)
		}
		if at := slices.IndexFunc(places, func(path string) bool { return paths.InAny(project, path) && !installed.MatchString(path) }); at >= 0 {
			address := addresses[socket]
			if !strings.HasPrefix(address, "port ") && !strings.ContainsAny(address[:1], "/@") {
				address = folder + "/" + address
			}
			found = append(found, listener{address, filepath.Base(program), places[at]})
		}
	}
	return found
}

// listeningSockets maps each to its address, by its name as a descriptor's link. See proc_net(5).
func listeningSockets() map[string]string {
	const tcpListens, unixAccepts = "0A", "00010000"
	addresses := map[string]string{}
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6", "unix"} {
		text, _ := os.ReadFile("/proc/net/" + table) // other systems have none
		for line := range strings.Lines(string(text)) {
			switch fields := strings.Fields(line); {
			case table == "unix" && len(fields) > 7 && fields[3] == unixAccepts:
				addresses["socket:["+fields[6]+"]"] = strings.Join(fields[7:], " ")
			case table != "unix" && len(fields) > 9 && (fields[3] == tcpListens || table[0] == 'u'):
				if port, err := strconv.ParseUint(fields[1][strings.Index(fields[1], ":")+1:], 16, 16); err == nil {
					addresses["socket:["+fields[9]+"]"] = fmt.Sprint("port ", port)
				}
			}
		}
	}
	return addresses
}
