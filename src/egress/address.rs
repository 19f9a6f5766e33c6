//! Tells public IP addresses from local, private and cloud metadata ones.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    sync::LazyLock,
};

use ipnet::IpNet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressClass {
    Public,
    /// Reaches the machine that dials it.
    Local,
    /// Private, link-local, multicast or otherwise reserved.
    Private,
    /// Where a cloud hands a machine its credentials.
    Metadata,
}

const METADATA: &[&str] = &[
    "169.254.169.254/32", // most clouds
    "169.254.170.2/32",   // Amazon ECS
    "169.254.170.23/32",  // Amazon EKS
    "169.254.0.23/32",    // Tencent
    "169.254.42.42/32",   // Scaleway
    "100.100.100.200/32", // Alibaba
    "168.63.129.16/32",   // Azure
    "192.0.0.192/32",     // Oracle
    "fd00:ec2::/32",      // Amazon
    "fd20:ce::254/128",   // Google
];

const LOCAL: &[&str] = &["0.0.0.0/8", "127.0.0.0/8", "::/127"];

const RESERVED: &[&str] = &[
    "10.0.0.0/8",
    "100.64.0.0/10",
    "169.254.0.0/16",
    "172.16.0.0/12",
    "192.0.0.0/24",
    "192.0.2.0/24",
    "192.88.99.0/24",
    "192.168.0.0/16",
    "198.18.0.0/15",
    "198.51.100.0/24",
    "203.0.113.0/24",
    "224.0.0.0/3",
    // Everything outside 2000::/3, then what is set aside within it. 2001::/23 holds Teredo.
    "::/3",
    "4000::/2",
    "8000::/1",
    "2001::/23",
    "2001:db8::/32",
    "3fff::/20",
];

static RANGES: LazyLock<Vec<(IpNet, AddressClass)>> = LazyLock::new(|| {
    let classes = [(METADATA, AddressClass::Metadata), (LOCAL, AddressClass::Local), (RESERVED, AddressClass::Private)];
    let parse = |range: &str| range.parse().expect("the ranges above are valid");
    classes.into_iter().flat_map(|(ranges, class)| ranges.iter().map(move |range| (parse(range), class))).collect()
});

pub fn is_public(address: IpAddr) -> bool {
    classify(address) == AddressClass::Public
}

pub fn classify(address: IpAddr) -> AddressClass {
    let address = destination(address);
    RANGES.iter().find(|(range, _)| range.contains(&address)).map_or(AddressClass::Public, |&(_, class)| class)
}

/// Where traffic to an address ends up.
pub fn destination(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(v6) => embedded_ipv4(v6).map_or(address, IpAddr::V4),
        IpAddr::V4(_) => address,
    }
}

/// The IPv4 address that traffic to an IPv6 address ends up at.
fn embedded_ipv4(address: Ipv6Addr) -> Option<Ipv4Addr> {
    let join = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low));
    match address.segments() {
        // Mapped, translated, NAT64 and 6to4.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0, 0, 0, 0, 0xffff, 0, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => Some(join(high, low)),
        // The old compatible form and a network's own NAT64 are reserved, whatever public address they hold.
        [0, 0, 0, 0, 0, 0, high, low] | [0x64, 0xff9b, 1, .., high, low] => {
            Some(join(high, low)).filter(|&v4| classify(v4.into()) == AddressClass::Metadata)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{AddressClass::*, *};

    #[test]
    fn known_addresses_have_their_class() {
        let cases = [
            (Public, "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0"),
            (Public, "198.20.0.0 223.255.255.255 2001:200::1 2a00::1 64:ff9b::b00:1"),
            (Local, "127.0.0.1 127.255.0.1 0.0.0.0 :: ::1 ::ffff:127.0.0.1 2002:7f00:1::"),
            (Private, "10.0.0.1 100.64.0.0 172.31.255.255 192.168.1.1 169.254.1.1 198.19.0.1 255.255.255.255"),
            (Private, "fe80::1 fc00::1 fec0::1 ff02::1 100::1 2001::1 2001:db8::1 ::b00:1 64:ff9b:1::b00:1"),
            (Metadata, "169.254.169.254 100.100.100.200 168.63.129.16 fd00:ec2::254"),
            (Metadata, "::ffff:169.254.169.254 ::169.254.169.254 64:ff9b:1::a9fe:a9fe"),
        ];
        for (class, addresses) in cases {
            for address in addresses.split(' ') {
                assert_eq!(classify(address.parse().unwrap()), class, "{address}");
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn an_ipv4_address_keeps_its_class_in_every_ipv6_form(bits: u32, rest: u64) {
            let wide = u128::from(bits);
            let forms = [0xffff << 32 | wide, 0x64_ff9b << 96 | wide, 0x2002 << 112 | wide << 80 | u128::from(rest)];
            for form in forms {
                prop_assert_eq!(classify(Ipv6Addr::from(form).into()), classify(Ipv4Addr::from(bits).into()));
            }
        }

        #[test]
        fn nothing_that_the_standard_library_knows_as_special_is_public(v4: u32, v6: u128) {
            let (v4, v6) = (Ipv4Addr::from(v4), Ipv6Addr::from(v6));
            if v4.is_private() || v4.is_loopback() || v4.is_link_local() || v4.is_multicast() {
                prop_assert_ne!(classify(v4.into()), Public);
            }
            if v6.is_unique_local() || v6.is_unicast_link_local() || v6.is_multicast() {
                prop_assert_ne!(classify(v6.into()), Public);
            }
        }
    }
}
