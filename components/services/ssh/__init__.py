"""SSH to users' servers, and SFTP to their home directories."""

from repot.components.services.ssh.ssh import Ssh, SshArgs

__all__ = ["Ssh", "SshArgs"]
