//! Loads the root certificates that HTTPS calls trust.

use std::path::Path;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::{self, PemObject};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use ureq::tls::Certificate;

use crate::files::{self, FileError};

#[derive(Debug, thiserror::Error)]
enum CertificateFileError {
    #[error("invalid PEM: {0}")]
    InvalidPem(pem::Error),
    #[error("contains no PEM certificate")]
    NoCertificate,
}

/// Returns the certificates of the system, of `SSL_CERT_FILE` and of `SSL_CERT_DIR`. Mozilla's roots
/// are included for systems without a certificate store, such as minimal containers.
pub(super) fn load_root_certificates() -> Result<Vec<Certificate<'static>>, FileError> {
    let mut certificates = webpki_root_certs::TLS_SERVER_ROOT_CERTS.to_vec();
    if let Some(path) = std::env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) {
        certificates.extend(read_certificate_file(Path::new(&path))?);
    }
    // An unreadable file in a store must not disable the others, so errors are ignored.
    certificates.extend(load_native_certs().certs);
    // `load_native_certs` skips the system's store if either variable is set.
    if ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().any(|name| std::env::var_os(name).is_some()) {
        for directory in openssl_probe::candidate_cert_dirs() {
            certificates.extend(load_certs_from_paths(None, Some(directory)).certs);
        }
    }
    Ok(certificates.iter().map(|der| Certificate::from_der(der).to_owned()).collect())
}

fn read_certificate_file(path: &Path) -> Result<Vec<CertificateDer<'static>>, FileError> {
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(files::read_text(path)?.as_bytes())
        .collect::<Result<_, _>>()
        .map_err(|error| FileError::new(path, CertificateFileError::InvalidPem(error)))?;
    if certificates.is_empty() {
        return Err(FileError::new(path, CertificateFileError::NoCertificate));
    }
    Ok(certificates)
}
