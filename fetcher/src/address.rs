//! Which IP addresses are on the public internet. An IPv6 address that wraps an IPv4 one is judged by that.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub(crate) fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    // "This network", carrier-grade NAT, protocol assignments, benchmarking, then multicast and all above it.
    let is_special = matches!(
        address.octets(),
        [0, ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..] | [224..=255, ..]
    );
    !(is_special
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // IPv4-mapped, NAT64 and 6to4.
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
        }
        // Teredo, benchmarking and documentation.
        [0x2001, 0 | 2 | 0xdb8, ..] => false,
        // Only 2000::/3 is given out, so this leaves out loopback, link-local, unique local and multicast.
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_each(addresses: &str, expected: bool) {
        for address in addresses.split_whitespace() {
            assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
        }
    }

    #[test]
    fn inner_and_special_addresses_are_not_public() {
        assert_each("0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.9.9.9 169.254.1.1", false);
        assert_each("172.16.0.1 172.31.255.255 192.0.0.8 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255", false);
        assert_each(":: ::1 fc00::1 fd12::1 fe80::1 fec0::1 ff02::1 2001:db8::1", false);
    }

    #[test]
    fn a_wrapped_address_is_judged_by_what_it_wraps() {
        assert_each(
            "::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::192.168.0.1 64:ff9b:1::1 2002:a00:1::",
            false,
        );
        assert_each("::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::", true);
    }

    #[test]
    fn the_neighbours_of_those_ranges_are_public() {
        assert_each("9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.1.1.1", true);
        assert_each("2001:200::1 2a00::1", true);
    }
}
