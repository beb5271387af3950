"""Breaking HBase under sessions that know what it must hold."""
