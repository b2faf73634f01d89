// Debian's static libcurl refers to the libraries for SSH, LDAP, RTMP,
// Kerberos, cookies and international names, and they cannot all be linked
// statically. The client uses none of them, so the build points their symbols
// at abort(). libcurl calls these three whatever it is asked to do.

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int libssh2_init(int /*flags*/) { return 0; }
void libssh2_exit() {}
// Null says that the library is too old to use.
const char* idn2_check_version(const char* /*wanted*/) { return nullptr; }
}
// NOLINTEND(readability-identifier-naming)
