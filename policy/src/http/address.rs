//! Which addresses a request may go to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Public,
    /// Loopback, private and reserved: only where the policy lists the address itself.
    Private,
    /// Link-local, cloud metadata, and what is no single host.
    Never,
}

const fn v4(a: u8, b: u8, c: u8, d: u8) -> u32 {
    Ipv4Addr::new(a, b, c, d).to_bits()
}

/// Network, prefix length and reach. The first match holds.
const V4_NETWORKS: &[(u32, u32, Reach)] = &[
    (v4(0, 0, 0, 0), 8, Reach::Never),
    (v4(169, 254, 0, 0), 16, Reach::Never),
    (v4(224, 0, 0, 0), 4, Reach::Never),
    (v4(255, 255, 255, 255), 32, Reach::Never),
    // Metadata services outside the link-local range: Alibaba, Azure, Oracle.
    (v4(100, 100, 100, 200), 32, Reach::Never),
    (v4(168, 63, 129, 16), 32, Reach::Never),
    (v4(192, 0, 0, 192), 32, Reach::Never),
    (v4(10, 0, 0, 0), 8, Reach::Private),
    (v4(100, 64, 0, 0), 10, Reach::Private),
    (v4(127, 0, 0, 0), 8, Reach::Private),
    (v4(172, 16, 0, 0), 12, Reach::Private),
    (v4(192, 0, 0, 0), 24, Reach::Private),
    (v4(192, 0, 2, 0), 24, Reach::Private),
    (v4(192, 88, 99, 0), 24, Reach::Private),
    (v4(192, 168, 0, 0), 16, Reach::Private),
    (v4(198, 18, 0, 0), 15, Reach::Private),
    (v4(198, 51, 100, 0), 24, Reach::Private),
    (v4(203, 0, 113, 0), 24, Reach::Private),
    (v4(240, 0, 0, 0), 4, Reach::Private),
];

pub fn reach(address: IpAddr) -> Reach {
    match address {
        IpAddr::V4(address) => reach_v4(address.to_bits()),
        IpAddr::V6(address) => reach_v6(address),
    }
}

fn reach_v4(bits: u32) -> Reach {
    let network = V4_NETWORKS.iter().find(|(network, length, _)| (bits ^ network) >> (32 - length) == 0);
    network.map_or(Reach::Public, |(_, _, reach)| *reach)
}

fn reach_v6(address: Ipv6Addr) -> Reach {
    let last_four = address.to_bits() as u32;
    match address.segments() {
        [0, 0, 0, 0, 0, 0, 0, 1] => Reach::Private,
        [0xfe80..=0xfebf | 0xff00..=0xffff, ..] => Reach::Never,
        // Metadata services: AWS, Google, Oracle, Akamai, Scaleway.
        [0xfd00, 0xec2, ..]
        | [0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254]
        | [0xfd00, 0xc1 | 0xa9fe, .., 0xa9fe, 0xa9fe]
        | [0xfd00, 0xa9fe, 0xa9fe, ..]
        | [0xfd00, 0x42, 0, 0, 0, 0, 0, 0x42] => Reach::Never,
        // An IPv4 address inside: mapped, or behind NAT64.
        [0, 0, 0, 0, 0, 0xffff, ..] | [0x64, 0xff9b, 0, 0, 0, 0, ..] => reach_v4(last_four),
        // Compatible, translated, and behind a local NAT64.
        [0, 0, 0, 0, 0 | 0xffff, 0, ..] | [0x64, 0xff9b, 1, ..] => reach_v4(last_four).max(Reach::Private),
        // ISATAP, 6to4 and Teredo.
        [_, _, _, _, 0 | 0x200, 0x5efe, ..] => reach_v4(last_four).max(Reach::Private),
        [0x2002, ..] => reach_v4((address.to_bits() >> 80) as u32),
        [0x2001, 0, ..] => reach_v4(!last_four).max(Reach::Private),
        [0x2001, 0..=0x1ff | 0xdb8, ..] | [0x3fff, 0..=0xfff, ..] => Reach::Private,
        [0x2000..=0x3fff, ..] => Reach::Public,
        _ => Reach::Private,
    }
}

/// Whether a request may connect to `address`, for an origin that lists the addresses `listed`.
pub fn may_connect(address: IpAddr, listed: &[IpAddr]) -> bool {
    match reach(address) {
        Reach::Public => true,
        Reach::Private => listed.iter().any(|listed| listed.to_canonical() == address.to_canonical()),
        Reach::Never => false,
    }
}
