import subprocess


def self_signed(folder):
    """The files of a certificate for 127.0.0.1, and of its key."""
    certificate, key = str(folder / "own.pem"), str(folder / "own.key")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=robot"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)
    return certificate, key
