package netguard

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	dialTimeout   = 10 * time.Second
	lookupTimeout = 3 * time.Second
)

var (
	// reserved holds what netip does not count as private but is not the public internet either.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT, and many VPNs
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"), // Teredo and 6to4 tunnel to any IPv4 address
		netip.MustParsePrefix("2002::/16"),
	}
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")

	hostName = regexp.MustCompile(`^[A-Za-z0-9_.-]+(:\d+)?$`)
)

// IsPrivate reports whether an address is off the public internet: private, loopback, link-local, multicast or reserved.
func IsPrivate(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	if !addr.IsGlobalUnicast() || addr.IsPrivate() || (addr.Is6() && !globalIPv6.Contains(addr)) {
		return true
	}
	return within(reserved, addr)
}

func within(prefixes []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(addr) })
}

// IsPrivateURL reports whether a URL's host is, or now resolves to, a private address.
// It gives an early answer on save. A name that does not resolve counts as public; the check at dial time is the guard.
func IsPrivateURL(ctx context.Context, address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := strings.ToLower(strings.TrimSuffix(u.Hostname(), "."))
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return true
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		return IsPrivate(addr)
	}

	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addrs, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	return slices.ContainsFunc(addrs, IsPrivate)
}

// CheckAllowed says why an entry of Options.Allow is not a network, or a host or address with an optional port.
func CheckAllowed(entry string) error {
	if _, ok := parseNetwork(entry); ok || hostName.MatchString(entry) {
		return nil
	}
	if _, err := netip.ParseAddrPort(entry); err == nil {
		return nil
	}
	return errors.New("must be a host, a host:port, an IP address or a network such as 10.1.0.0/16")
}

func parseNetwork(entry string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(entry); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen()), true
	}
	network, err := netip.ParsePrefix(entry)
	return network, err == nil
}

// dialer checks the address that the socket is about to connect to, so a name cannot change its answer after the check.
type dialer struct {
	allowAll      bool
	names         []string
	open, guarded net.Dialer
}

func newDialer(opts Options) *dialer {
	d := &dialer{allowAll: opts.AllowPrivate, open: net.Dialer{Timeout: dialTimeout}}
	var networks []netip.Prefix
	for _, entry := range opts.Allow {
		if network, ok := parseNetwork(entry); ok {
			networks = append(networks, network)
		} else {
			d.names = append(d.names, strings.ToLower(entry))
		}
	}
	d.guarded = net.Dialer{Timeout: dialTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil || (IsPrivate(target.Addr()) && !within(networks, target.Addr().Unmap())) {
			return ErrPrivate
		}
		return nil
	}}
	return d
}

func (d *dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	address = strings.ToLower(address)
	host, _, _ := net.SplitHostPort(address)
	if d.allowAll || slices.Contains(d.names, address) || slices.Contains(d.names, host) {
		return d.open.DialContext(ctx, network, address)
	}
	return d.guarded.DialContext(ctx, network, address)
}
